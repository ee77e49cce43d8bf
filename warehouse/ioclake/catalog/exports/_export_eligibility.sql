WITH listed AS (FROM _indicators)
FROM _with_withholding('listed')
