-- A producer may give several verdicts, such as one for inbound and one for outbound traffic.
CREATE MACRO _labelled_benign(labels) AS CASE
    WHEN list_contains([lower(trim(label)) FOR label IN labels], 'benign')
        THEN NOT list_contains([lower(trim(label)) FOR label IN labels], 'malicious')
    ELSE false
END;
