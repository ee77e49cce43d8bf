-- Whether `parent`, or a name between it and `name`, is a public suffix: then `name` belongs to someone else.
CREATE MACRO _crosses_suffix(name, parent) AS list_bool_or([
    list_any_value([
        rule[1] <> '!' FOR rule IN ['!' || above, above, regexp_replace(above, '^[^.]*', '*')]
        IF contains(_suffix_rules(), ' ' || rule || ' ')
    ])
    FOR above IN _parents(name) IF strlen(above) >= strlen(parent)
]) IS TRUE;
