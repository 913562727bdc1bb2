"""From uses to the papers' tables. A study is a few plain values: setup, features, task and scoring."""
