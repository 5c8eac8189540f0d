import pytest

from attendb.etl.tables.connections import libpq_defaults


@pytest.mark.parametrize(
    ("address", "environment", "sslmode"),
    [
        ("me@127.0.0.1:5432/db", {}, None),
        ("LOCALHOST/db", {}, None),
        ("[::1]:5432/db", {}, None),
        ("/db?host=/var/run/postgresql", {}, None),
        ("%2Ftmp/db", {}, None),
        ("/db", {}, None),
        ("db.invalid/db", {}, "require"),
        ("127.0.0.1.invalid/db", {}, "require"),
        ("localhost:1,db.invalid:2/db", {}, "require"),
        ("localhost/db?host=db.invalid", {}, "require"),
        ("localhost/db?hostaddr=192.0.2.1", {}, "require"),
        ("/db", {"PGHOST": "db.invalid"}, "require"),
        ("db.invalid/db?sslmode=verify-full", {}, None),
        ("db.invalid/db", {"PGSSLMODE": "verify-full"}, None),
    ],
)
def test_tls_is_required_off_loopback_unless_the_user_chose(monkeypatch, address, environment, sslmode):
    monkeypatch.setattr("os.environ", environment)
    assert libpq_defaults(f"postgresql://{address}").get("sslmode") == sslmode


def test_a_service_must_state_its_mode():
    with pytest.raises(ValueError, match="sslmode"):
        libpq_defaults("postgresql:///?service=bi")
