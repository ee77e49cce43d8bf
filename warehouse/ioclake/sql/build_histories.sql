FROM _histories_on(DATE '9999-12-31')
ORDER BY kind, coalesce(host, value), value
