"""What whoever keeps the warehouse needs: status, doctor, alerts and the server."""
