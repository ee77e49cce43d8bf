SELECT
    listing.* EXCLUDE (revoked, conditional, valid_from, valid_until),
    coalesce(listing.revoked, false) AS revoked,
    coalesce(listing.conditional, false) AS conditional,
    coalesce(listing.valid_from, _day_start(listing.feed_date)) AS valid_from,
    coalesce(
        CASE
            WHEN membership IS NULL THEN listing.valid_until
            WHEN membership = 'joined' THEN coalesce(listing.valid_until, TIMESTAMPTZ '9999-12-31 00:00:00+00')
            -- A file does not turn harmless, and a list of recent additions drops values only to make room.
            WHEN _endpoint(kind) <> 'file' AND terms.rolling IS NOT TRUE THEN listing.modified
        END,
        _day_start(listing.feed_date + terms.lifetime_days)
    ) AS valid_until,
    coalesce(listing.valid_until <= listing.valid_from, false) AS void,
    old.overruled_on,
    old.by_revocation,
    terms.way IS NOT DISTINCT FROM 'service' AS of_service,
    coalesce(terms.export, false) AS exportable,
    CASE WHEN terms.feed IS NULL THEN 'amber' ELSE terms.tlp END AS unmarked_tlp
FROM listings AS listing
LEFT JOIN feeds AS terms ON terms.feed = listing.feed
LEFT JOIN _old_versions AS old
    ON old.stamp = _stamp(listing.modified, listing.revoked)
    AND old.value = listing.value
    AND old.stix_id = _object_id(listing.stix_id, membership, listing.value)
    AND old.feed = listing.feed
    AND old.created IS NOT DISTINCT FROM listing.created
