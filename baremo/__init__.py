"""The rules: project file, transcripts, readers, graders and scoring. No database, no network."""
