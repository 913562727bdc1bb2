"""The public corpus: dated English from public git repositories, built on the machine of whoever asks for it."""
