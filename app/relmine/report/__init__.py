"""Results as people read them: sentences, pictures, pages and exports."""
