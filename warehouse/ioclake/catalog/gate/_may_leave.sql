CREATE MACRO _may_leave(outlet, tlp) AS tlp IS NULL OR _strictness(tlp) <= _strictness(_ceiling(outlet));
