package sqlserver

import (
	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
)

// secure sets every TLS field, because the driver's defaults trust any certificate.
func secure(cfg *msdsn.Config, t config.TLS) (err error) {
	cfg.TLSConfig, err = engine.TLSConfig(t, cfg.Host)
	if err != nil {
		return err
	}
	cfg.HostInCertificateProvided = t.ServerName != ""
	cfg.TLSConfig.DynamicRecordSizingDisabled = true // SQL Server expects one TLS record for each of its packets
	cfg.Encryption = map[config.Encryption]msdsn.Encryption{
		config.Encrypted: msdsn.EncryptionRequired, config.Strict: msdsn.EncryptionStrict,
		config.LoginOnly: msdsn.EncryptionOff, config.Unencrypted: msdsn.EncryptionDisabled,
	}[t.Encryption]
	return nil
}
