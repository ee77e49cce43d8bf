SELECT * EXCLUDE (row_id) FROM _summary_layers ANTI JOIN _superseded_rows USING (row_id)
