"""What a job can be told, declared once for the command line and the API."""
