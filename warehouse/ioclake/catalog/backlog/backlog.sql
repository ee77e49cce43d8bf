SELECT * EXCLUDE (host, turn, follows)
FROM _backlog
