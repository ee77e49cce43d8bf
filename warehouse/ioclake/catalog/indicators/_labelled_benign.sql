CREATE MACRO _labelled_benign(labels) AS
    coalesce(list_contains(list_transform(labels, lambda label: lower(trim(label))), 'benign'), false);
