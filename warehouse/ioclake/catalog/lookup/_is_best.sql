-- A look-up shows the best grade. The loose grades, from host on, say different things and do not hide one another,
-- and nothing hides that the asked value itself is related, or that a range holds it.
CREATE MACRO _is_best(grade, best, is_host, kind) AS
    grade = best OR best >= 4 OR kind = 'range' OR (grade = 6 AND is_host = (kind <> 'url'));
