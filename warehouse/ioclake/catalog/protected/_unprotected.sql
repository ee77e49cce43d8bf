SELECT key FROM unprotect_history GROUP BY key HAVING arg_max(unprotected, sequence)
