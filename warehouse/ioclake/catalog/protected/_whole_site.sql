-- Firewalls take a front page for the whole site.
CREATE MACRO _whole_site(kind, value, host, canonical_url) AS CASE
    WHEN kind = 'range' THEN value
    WHEN kind <> 'url' OR regexp_full_match(canonical_url, '([a-z]+://)?[^/]+/(index\.[a-z]+|\*)?\??') THEN host
END;
