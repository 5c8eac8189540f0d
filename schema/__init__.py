"""Tables, migrations, views, and opening a warehouse."""
