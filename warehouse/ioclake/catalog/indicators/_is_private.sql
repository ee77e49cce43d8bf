-- The documentation ranges and example names are not private. One pattern, because each costs as much as all of them.
CREATE MACRO _is_private(host) AS regexp_matches(
    host,
    '^[^.:]*$'
    || '|\.(local|localhost|localdomain|internal|intranet|lan|home|corp|home\.arpa)$'
    || '|^(::1?$|f[cd][0-9a-f]{2}:|fe[89a-f][0-9a-f]:|ff[0-9a-f]{2}:)'
    || '|^(::ffff:)?(((0|10|127|22[4-9]|2[3-5]\d)\.\d+|169\.254|172\.(1[6-9]|2\d|3[01])|192\.168|198\.1[89]'
    || '|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\.\d+|192\.0\.0)\.\d+$'
);
