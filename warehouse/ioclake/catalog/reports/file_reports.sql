FROM file_report_history
WHERE answer_id IN (SELECT answer_id FROM _latest_answers WHERE endpoint = 'file')
