"""The back end for a server with OpenAI's chat API, such as llama.cpp's, Ollama or LM Studio."""
