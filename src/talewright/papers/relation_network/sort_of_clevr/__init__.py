"""Sort-of-CLEVR: six coloured shapes, and questions that do or do not relate them."""
