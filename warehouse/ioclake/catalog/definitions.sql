-- Each macro and view of the current database, with its parameters and its body as a SELECT.
SELECT function_type, function_name, parameters, if(function_type = 'macro', 'SELECT ', '') || macro_definition
FROM duckdb_functions()
WHERE database_name = current_database() AND NOT internal
UNION ALL
SELECT 'view', view_name, [], regexp_replace(sql, '^CREATE VIEW .*? AS ', '')
FROM duckdb_views()
WHERE database_name = current_database() AND NOT internal
