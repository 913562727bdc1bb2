"""From uses to a history: the judge, the rating, labels, shares, change and discovery."""
