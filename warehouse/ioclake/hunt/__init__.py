"""Matching raw logs against all history, offline.

files, containers -> reading, layouts -> long_records, prefilter -> fields, events, parsing -> join.sql, hits.sql
bytes                records             may match                  observables                graded hits
"""
