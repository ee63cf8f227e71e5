"""From an answer's Markdown to its sentences, words, syllables and language."""
