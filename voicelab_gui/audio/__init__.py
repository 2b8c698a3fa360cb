"""Audio processing: frames, tracks, codecs, speech detection, plots and audio devices."""
