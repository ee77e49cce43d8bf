"""What each feed is worth, beside the others."""

from ioclake.catalog.declaration import Declaration, Macro, View
from ioclake.catalog.feeds import FEED

_FEED = {FEED.name: FEED.comment}

DECLARATIONS: list[Declaration] = [
    View(
        "_feed_values",
        "One row per feed and value that is to its credit.",
        {
            **_FEED,
            "subject": "What the value's spellings, or a file's hashes, share.",
            "first_day": "The first day on which this feed listed it.",
            "revoked": "This feed has revoked it.",
            "judged": "The service has given a verdict on it.",
            "benign": "That verdict is benign.",
            "suppressed": "An analyst marked it as a false positive.",
            "sighted": "A hunt saw it in our own logs, and it is not suppressed.",
        },
    ),
    Macro("_feed_leads", "For each value that two feeds share, by how many days one led.", returns_table=True),
    View(
        "feed_scores",
        "One row per feed. A file counts once, whatever its hashes, and the service gets no credit for an import.",
        {
            **_FEED,
            "listed": "The values that it has ever listed.",
            "only_here": "Those that no other feed has listed.",
            "compared": "Those that it shares, and that first appeared while both feeds were being collected.",
            "first": "How many of those it listed before every other feed.",
            "first_share": "first as a share of compared, from 0 to 1.",
            "median_lead_days": "Its median lead on those over the earliest other feed. Negative if it comes later.",
            "revoked_share": "The share of listed that it has revoked, from 0 to 1.",
            "benign_share": "The share of listed that the service calls benign. See with_verdict.",
            "suppressed_share": "The share of listed that our analysts have suppressed.",
            "sighted": "Its values that a hunt saw in our own logs, other than suppressed ones and possible visits.",
            "sighted_only_here": "Those of them that no other feed has listed.",
            "with_verdict": "Its values on which the service has given a verdict. Only they can count as benign.",
        },
    ),
    View(
        "feed_overlap",
        "One row per pair of feeds. The service's feed comes first, and otherwise the first by name.",
        {
            "feed": "One feed.",
            "other_feed": "The other.",
            "shared": "The values that both have listed.",
            "feed_share": "shared as a share of all that feed has listed, from 0 to 1.",
            "other_share": "shared as a share of all that other_feed has listed.",
            "compared": "The shared values that first appeared while both feeds were being collected.",
            "feed_first": "How many of those feed listed first.",
            "other_first": "How many other_feed listed first. The rest came on the same day.",
            "median_lead_days": "The median lead of feed on those. Negative if other_feed leads.",
        },
    ),
]
