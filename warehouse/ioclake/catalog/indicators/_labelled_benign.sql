-- A producer may give several verdicts, such as one for inbound and one for outbound traffic.
CREATE MACRO _labelled_benign(labels) AS coalesce(
    list_max([list_position(['benign', 'malicious'], lower(trim(label))) FOR label IN labels]) = 1, false
);
