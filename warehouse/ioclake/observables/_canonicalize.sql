-- What values.py and canonical.py do, for a DuckDB with no Python. A property test holds the two together.
-- Planning this takes longer than running it. A macro (nullif, split_part and array_to_string are macros) repeats its
-- argument wherever it uses it, as does an alias within its own SELECT, so only cheap expressions are used that way.

CREATE MACRO _joined(pieces, separator) AS coalesce(list_aggr(pieces, 'string_agg', separator), '');

-- Here a character stands for a byte.
CREATE MACRO _unescape(text) AS list_reduce(
    repeat([text], 17),
    lambda so_far, unused: CASE WHEN contains(so_far, '%') THEN _joined(
        [
            CASE WHEN length(piece) = 3 THEN chr(('0x' || piece[2:])::INTEGER) ELSE piece END
            FOR piece IN regexp_extract_all(so_far, '(?s)%[0-9a-fA-F]{2}|.')
        ],
        ''
    ) ELSE so_far END
);

CREATE MACRO _escape(bytes) AS _joined(
    [
        CASE WHEN regexp_matches(byte, '[!"$&-~]') THEN byte ELSE printf('%%%02X', unicode(byte)) END
        FOR byte IN regexp_extract_all(bytes, '(?s).')
    ],
    ''
);

-- The host and canonical URL of what a person typed, or its hash.
CREATE MACRO _canonicalize(typed) AS TABLE
WITH trimmed AS (
    SELECT regexp_replace(typed::VARCHAR, '^[\s\pZ]+|[\s\pZ]+$', '', 'g') AS text
),
refanged AS (
    SELECT CASE
        WHEN regexp_matches(
            text,
            '(?i)^((h(xx|\*\*|\[tt\])p|fxp)s?\[?:|([^/?#]*//)?[^/?#]*([\[({](\.|dot)[\])}]|\[(://|[:/@])\]))'
        )
        THEN text
            .regexp_replace('(?i)h(?:xx|\*\*|\[tt\])p(s?\[?:)', 'http\1', 'g')
            .regexp_replace('(?i)fxp(s?\[?:)', 'ftp\1', 'g')
            .regexp_replace('(?i)\[(\.|dot)\]|\((\.|dot)\)|\{(\.|dot)\}', '.', 'g')
            .regexp_replace('\[(://|[:/@])\]', '\1', 'g')
        ELSE text
    END AS text
    FROM trimmed
),
parted AS (
    SELECT
        text,
        regexp_full_match(text, '[0-9a-fA-F]+') AND strlen(text) IN (32, 40, 64, 128) AS is_hash,
        regexp_extract(text, '(?i)^\[?([0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*)\]?(?:/128)?$', 1) AS bare_ipv6,
        regexp_full_match(text, '[^/\\:@?#]+|(\d+\.){3}\d+/32') AS is_bare,
        regexp_extract(
            _joined(
                [
                    CASE WHEN strlen(letter) > 1 THEN url_encode(letter) ELSE letter END
                    FOR letter IN regexp_extract_all(string_split(text, '#')[1], '[^\t\r\n]')
                ],
                ''
            ),
            '(?i)^(?:([a-z][a-z0-9+.-]*):/{2,}|(https?):[/\\]*|//)?(?:[^/\\?]*@)?'
            || '(\[[^/?\]]*\]|[^/\\?:]+)(?::0*(\d+)|:)?([/\\?].*)?$',
            ['scheme', 'slashless_scheme', 'host', 'port', 'rest']
        ) AS part
    FROM refanged
),
unescaped AS (
    SELECT
        text,
        is_hash,
        is_bare OR bare_ipv6 <> '' AS is_host,
        lower(part.scheme || part.slashless_scheme) AS scheme,
        part.port AS port,
        lower(coalesce(nullif(bare_ipv6, ''), regexp_extract(part.host, '^\[(.*:.*)\]$', 1))) AS ipv6,
        [_unescape(piece) FOR piece IN [part.host, part.rest]] AS bytes
    FROM parted
),
numbered AS (
    SELECT
        *,
        regexp_extract_all(_ascii_lower(bytes[1]), '[^.]+') AS labels,
        [
            CASE
                WHEN regexp_full_match(label, '0x[0-9a-f]{1,8}|[1-9]\d{0,9}') THEN try_cast(label AS BIGINT)
                WHEN regexp_full_match(label, '0[0-7]{0,11}') THEN list_reduce(
                    [try_cast(digit AS BIGINT) FOR digit IN string_split(label, '')], lambda a, b: a * 8 + b
                )
            END
            FOR label IN labels
        ] AS numbers,
        string_split(replace(string_split(bytes[2], '?')[1], '\', '/'), '/') AS segments,
        concat(':', replace(
            regexp_replace(ipv6, '\b0{1,3}([0-9a-f])', '\1', 'g'),
            '::', ':' || repeat('0:', 8 - len(regexp_extract_all(ipv6, '[^:]+')))
        ), ':').replace('::', ':') AS long_ipv6
    FROM unescaped
),
summed AS (
    SELECT
        *,
        CASE
            WHEN len(numbers) <= 4 AND list_count(numbers) = len(numbers)
                AND coalesce(list_max(numbers[:-2]), 0) < 256 AND numbers[-1] < pow(256, 5 - len(numbers))
            THEN numbers[-1] + coalesce(list_sum([n * pow(256, 4 - i) FOR n, i IN numbers[:-2]]), 0)::BIGINT
        END AS ipv4
    FROM numbered
),
hosted AS (
    SELECT
        *,
        CASE
            WHEN is_hash OR regexp_matches(text, '(?i)^(file:|mailto:|[a-z]:[/\\]([^/]|$))') THEN NULL
            WHEN contains(ipv6, '.') THEN ipv6
            -- The longest run of zeros, if it has two or more, becomes `::`.
            WHEN ipv6 <> '' THEN long_ipv6
                .regexp_replace(coalesce(list_max(regexp_extract_all(long_ipv6, ':0(?::0)+:')), '^$'), '::')
                .regexp_replace('^:([^:])|([^:]):$', '\1\2', 'g')
            WHEN ipv4 IS NOT NULL
                THEN concat_ws('.', ipv4 >> 24, (ipv4 >> 16) & 255, (ipv4 >> 8) & 255, ipv4 & 255)
            WHEN len(labels) > 0 THEN _escape(_joined(labels, '.'))
        END AS host,
        list_reduce(
            list_prepend('', segments),
            lambda so_far, segment: CASE
                WHEN segment = '..' THEN regexp_replace(so_far, '/[^/]*$', '')
                WHEN segment IN ('', '.') THEN so_far
                ELSE so_far || '/' || segment
            END
        ) || CASE WHEN segments[-1] IN ('', '.', '..') THEN '/' ELSE '' END AS path
    FROM summed
)
SELECT
    CASE WHEN is_hash THEN lower(text) END AS hash,
    host,
    CASE WHEN NOT is_hash THEN coalesce(
        CASE WHEN scheme IN ('', 'http', 'https') THEN '' ELSE scheme || '://' END
        || CASE WHEN contains(host, ':') THEN '[' || host || ']' ELSE host END
        || CASE
            WHEN port = '' OR scheme || ':' || port IN (':80', ':443', 'http:80', 'https:443', 'ftp:21') THEN ''
            ELSE ':' || port
        END
        || CASE WHEN is_host THEN '/' ELSE _escape(path || regexp_extract(bytes[2], '(?s)\?.*')) END,
        text
    ) END AS url,
    is_host AND NOT is_hash AS is_host,
    -- SQL has no punycode, so an international name is compared as it is written, like a URL with no host.
    CASE WHEN NOT is_hash AND coalesce(regexp_matches(host, '%[C-F]'), true) THEN
        CASE WHEN is_host THEN lower(text) ELSE text END
    END AS written
FROM hosted;
