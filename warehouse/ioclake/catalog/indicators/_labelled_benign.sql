-- A producer may give several verdicts, such as one for inbound and one for outbound traffic.
CREATE MACRO _labelled_benign(labels) AS CASE
    -- Trimming is slow, so most rows are spared it.
    WHEN NOT list_contains([label ILIKE '%benign%' FOR label IN labels], true) THEN false
    WHEN list_contains([lower(trim(label)) FOR label IN labels], 'benign')
        THEN NOT list_contains([lower(trim(label)) FOR label IN labels], 'malicious')
    ELSE false
END;
