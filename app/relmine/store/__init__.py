"""What relmine keeps outside the graph: uploads, models, jobs and schedules, in SQLite or PostgreSQL."""
