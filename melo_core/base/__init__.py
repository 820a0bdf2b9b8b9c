"""What every layer uses: errors, arrays, geometry, progress, options, names of files and safe writing."""
