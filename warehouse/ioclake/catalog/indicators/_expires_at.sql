CREATE MACRO _expires_at(kind, valid_until, open_since) AS
    greatest(valid_until, _day_start(open_since + _lifetime_days(_endpoint(kind))));
