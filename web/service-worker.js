// Keeps a static build for offline use. `pagelm build` puts `BUILD = {id, files}` above this line.
