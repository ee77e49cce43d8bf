-- Casts between TIMESTAMPTZ and DATE follow the reader's time zone. These do not.
CREATE MACRO _utc_day(moment) AS make_timestamp(epoch_us(moment))::DATE;
CREATE MACRO _day_start(day) AS to_timestamp(epoch(day::DATE));
CREATE MACRO _today() AS _utc_day(now());
