-- Takes a format's query. The second branch adds the column `modified` to those that have none.
CREATE TABLE current_rows AS
SELECT *, md5(struct_pack(*COLUMNS(* EXCLUDE (modified)))::VARCHAR) AS digest
FROM (({rows}) UNION ALL BY NAME SELECT NULL::TIMESTAMP AS modified WHERE false)
