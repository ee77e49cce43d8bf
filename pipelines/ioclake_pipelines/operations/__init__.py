"""What whoever keeps the warehouse needs: status, doctor, and the checks before any work starts."""
