-- The service learns little from a question about what it sent us itself, so only RED holds that back.
CREATE MACRO _may_ask(tlp, pap, downloaded) AS
    (_may_leave('queries', tlp) OR (coalesce(downloaded, false) AND tlp <> 'red'))
    AND (pap IS NULL OR _may_leave('pap', pap) OR (coalesce(downloaded, false) AND pap <> 'red'));
