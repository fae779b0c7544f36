"""TLS and SASL, read once for both aiokafka and Faust."""

import ssl
from dataclasses import dataclass, field
from typing import Any

from rejoinder.errors import RejoinderError
from rejoinder.settings import Settings


@dataclass(frozen=True, slots=True)
class Security:
    tls: ssl.SSLContext | None
    mechanism: str
    username: str | None
    password: str | None = field(repr=False)

    @classmethod
    def from_settings(cls, settings: Settings) -> "Security":
        tls = _tls_context(settings)
        password = settings.kafka_password.get_secret_value() if settings.kafka_password else None
        if bool(settings.kafka_username) != bool(password):
            raise RejoinderError("Set both REJOINDER_KAFKA_USERNAME and _PASSWORD, or neither.")
        if password and settings.kafka_sasl_mechanism == "PLAIN" and not tls:
            raise RejoinderError(
                "SASL PLAIN would send the password in the clear. Set REJOINDER_KAFKA_TLS=true."
            )
        return cls(tls, settings.kafka_sasl_mechanism, settings.kafka_username, password)

    def client_options(self) -> dict[str, Any]:
        protocol = "SSL" if self.tls else "PLAINTEXT"
        if not self.username:
            return {"security_protocol": protocol, "ssl_context": self.tls}
        return {
            "security_protocol": f"SASL_{protocol}",
            "ssl_context": self.tls,
            "sasl_mechanism": self.mechanism,
            "sasl_plain_username": self.username,
            "sasl_plain_password": self.password,
        }


def _tls_context(settings: Settings) -> ssl.SSLContext | None:
    if not (settings.kafka_tls or settings.kafka_ca_file or settings.kafka_cert_file):
        return None
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
        if settings.kafka_cert_file:
            context.load_cert_chain(settings.kafka_cert_file)
    except ssl.SSLError as error:
        raise RejoinderError(
            f"Kafka's certificates did not load ({error.reason}). "
            "Check that REJOINDER_KAFKA_CA_FILE and _CERT_FILE are PEM files."
        ) from None
    return context
