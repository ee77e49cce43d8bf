"""What the name of a column, a heading or a type says about what stands under it."""

import re
from functools import lru_cache


def _any_of(words: str) -> re.Pattern[str]:
    """Matches one of these as whole words, in the singular or the plural. `_` stands for an optional space."""
    return re.compile(rf"\b(?:{'|'.join(words.split()).replace('_', ' ?')})(?:e?s)?\b")


_GROUPS = {
    "hash": _any_of(r"(?:file_)?hash md_5 sha_\d* checksum digest sample"),
    "url": _any_of("url uri"),
    "address": _any_of(r"ip_(?:v_[46])? ip_addr(?:ess)? addr(?:ess)? cidr prefix range net(?:work|block)? subnet"),
    "domain": _any_of("(?:sub)?domain(?:_name)? host(?:_name)? fqdn (?:web)?site"),
}
_GENERIC = re.compile(
    r"(?:(?:threat|network|host|file) )?(?:(?:indicator|ioc|io c|observable|artifact|artefact|entity)s?"
    r"(?: value| of compromise)?|(?:attribute )?value|(?:allow|white|block|black) ?list)"
)
_HOSTILE = _any_of("c_2 c_c cnc malicious phish(?:ing)? payload attacker download malware bad ioc indicator")
_FILLER = _any_of("file name value list")

_OTHER_HASH = (
    r"imp(?:ort)?_hash impfuzzy authenti_hash pe_hash telf_hash rich v_hash d_hash icon favicon cert(?:ificate)? ssl "
    r"tls x_509 fingerprint thumbprint serial ja_[34](?:_s)? jarm hassh ssdeep tlsh pubkey"
)
_LINK = (
    "ref reference referr?er permalink source report(?:er|ed_by)? detail manual blog article tweet post next previous "
    "self schema licen[sc]e screenshot author provider doc(?:umentation)? homepage vt virus_total sandbox analysis "
    "advisory terms copyright feed further_reading see_also"
)
_BYSTANDER = "victim ns name_server resolver registrar r_dns reverse ptr whois sensor legit(?:imate)? benign"
_LOOKALIKES = {
    "hash": _any_of(f"{_OTHER_HASH} id uuid guid etag token parent url"),
    "url": _any_of(f"{_LINK} {_BYSTANDER}"),
    "domain": _any_of(f"{_LINK} {_BYSTANDER} tld brand"),
    "address": _any_of(f"{_BYSTANDER} resol(?:ved|ution|ves) hosting version (?:net_)?mask gateway reporter bgp asn?"),
}
# These tell against a column only if its name has no word for a kind: `file`, but not `file_url`.
_OTHER_TEXT = _any_of(
    "file(?:_?name)? path process attachment malware family signature detection alias e?_mail sender contact target "
    "isp org(?:ani[sz]ation)? comment desc(?:ription)? note remark reason title tag label info link"
)
_ASIDE = _any_of("reference link cert(?:ificate)? ssl tls x_509 whois author meta")
_LOOKED_UP = _any_of("asn? as_(?:number|name) country(?:_code)? isp cc")

_DETAILS = {
    "first_seen": (
        "first_(?:seen|observed|reported|detected|submission)(?: .*)?|valid from",
        "(?:date |time )?(?:added|listed|created|submitted|discovered|detected|observed|reported)"
        "(?: at| on| date| time| utc)*"
        "|dateadded|(?:submission|discover|creation|listing|detection)_(?:time|date)|timestamp of listing.*",
        "(?:event )?(?:date|time|date_time|timestamp|iso_time)(?: utc)?",
    ),
    "valid_until": ("valid until|expir(?:es|y|ation)(?: at| on| date| time| utc)*",),
    "family": (
        "malware printable|(?:malware |threat )?family(?: name)?|(?:malware )?families",
        "malware(?: name)?|signature|threat name|botnet",
    ),
    "labels": ("tags?|labels?|threat(?: type)?|category|categories|attribute tag|event tag",),
    "name": ("desc(?:ription)?|comments?|notes?|remarks?|context|(?:listing )?reason", "title|details"),
    "confidence": ("confidence(?: level| score)?",),
    "tlp": ("tlp(?: level| marking| colou?r)?|markings?|traffic light protocol",),
    "pap": ("pap",),
    "wanted": ("to ids|is active",),
    "withdrawn": ("(?:is )?(?:revoked|deleted|false positive|whitelisted|allowlisted)",),
    "action": ("action",),
    "type": ("(?:(?:indicator|ioc|entity|observable|attribute|value|data) )?(?:type|kind)",),
}
_DETAIL_PATTERNS = [
    (role, rank, re.compile(pattern.replace("_", " ?")))
    for role, patterns in _DETAILS.items()
    for rank, pattern in enumerate(patterns)
]
_UNTRACKED_TYPE = _any_of(f"{_OTHER_HASH} reference e?_mail(?!.*domain) wallet bitcoin btc")
_OTHER_TYPE = _any_of(
    "file_name path mutex reg(?:istry|_key)? yara cve vulnerability user_agent link comment description note text "
    "string port pdb process command_line pipe"
)
_SOURCES = re.compile(r"(?:\w+ )?(?:references|reference|sources|further reading|see also)")
_FILES = re.compile(r"(?:\w+ )?(?:file ?names?|files|attachments?)")
_INNOCENT = _any_of("victim legit(?:imate)? benign false_positive")
_OTHER_HASHES = _any_of(_OTHER_HASH)


@lru_cache(4096)
def words(name: str) -> str:
    """`firstSeen_UTC` as `first seen utc`, and `SHA-256` as `sha 256`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", re.sub(r"IoC|IPv", lambda m: m[0].lower(), name))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _own(name: str) -> str:
    """The words of the last part of a name such as `details.ip_address`."""
    return words(re.split(r"(?<=\w)\.(?=[A-Za-z_])", name[-200:])[-1])


def named_group(name: str) -> str | None:
    """The group of values that a name speaks of."""
    return next((group for group, pattern in _GROUPS.items() if pattern.search(_own(name))), None)


def is_generic(name: str) -> bool:
    """Whether it says `the indicator`, whatever its kind."""
    return bool(_GENERIC.fullmatch(_own(name)))


def is_plain(name: str) -> bool:
    """Whether it names a kind and nothing more: `url` and `IP address`, but not `final_url`."""
    rest = _own(name)
    for pattern in (*_GROUPS.values(), _FILLER):
        rest = pattern.sub("", rest)
    return bool(named_group(name)) and not rest.strip()


def is_hostile(name: str) -> bool:
    return bool(_HOSTILE.search(_own(name)))


def is_looked_up(name: str) -> bool:
    """Whether it holds what a producer looks up about an indicator, such as its country."""
    return bool(_LOOKED_UP.search(_own(name)))


@lru_cache(4096)
def is_lookalike(name: str, group: str) -> bool:
    """Whether values of this group are no indicators under this name: a reference link, an imphash, a file's name."""
    own = _own(name)
    if _LOOKALIKES[group].search(own) or _ASIDE.search(words(name).removesuffix(own)):
        return True
    if group in ("hash", "address") or named_group(name) or is_generic(name):
        return False
    return bool(_OTHER_TEXT.search(own)) and not (group == "url" and is_hostile(name))


@lru_cache(4096)
def detail_of(name: str) -> tuple[str, int] | None:
    """What a column says about the row's values, and its rank among those that say the same. The lowest wins."""
    own = _own(name)
    return next(((role, rank) for role, rank, pattern in _DETAIL_PATTERNS if pattern.fullmatch(own)), None)


def is_known(name: str) -> bool:
    return bool(
        is_generic(name) or named_group(name) or detail_of(name) or any(is_lookalike(name, one) for one in _GROUPS)
    )


@lru_cache(4096)
def stated_type(text: str) -> str | None:
    """What a cell such as `FileHash-SHA256` or `Intel::ADDR` says: a group, `untracked`, or None if it is no type."""
    if len(text) > 40 or re.search(r"[.@]\w", text):
        return None
    if "|" in text:  # MISP's `filename|sha256`
        return next((found for part in text.split("|") if (found := stated_type(part)) in _GROUPS), "untracked")
    if _UNTRACKED_TYPE.search(words(text)) or (_OTHER_TYPE.search(words(text)) and not named_group(text)):
        return "untracked"
    return named_group(text) or ("hash" if words(text) == "file" else None)


@lru_cache(256)
def rules_out(heading: str, group: str) -> bool:
    """Like `is_lookalike`, for a heading. It asks for more, since a title may have any word in it: `Acme report`."""
    said = words(heading)
    if group == "hash":
        return bool(_OTHER_HASHES.search(said) or _INNOCENT.search(said))
    return bool(_INNOCENT.search(said) or _SOURCES.fullmatch(said) or (group == "domain" and _FILES.fullmatch(said)))
