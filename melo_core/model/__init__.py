"""What results hold: frozen data. The analysis fills it, the report words it, and the store keeps it."""
