package kafka

import (
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/remote"
)

// Portable refuses an address that cannot be given to another process without a secret.
func (a Address) Portable() error {
	if a.Password != "" && !document.IsVariable(a.Password) {
		return a.mistake("a password that is written out would have to be sent to other machines; write it as ${NAME}, and set that variable on each")
	}
	return nil
}

// Java returns the settings of Kafka's Java client, whose classes are under a prefix if they are shaded. They
// hold no secret: the client itself takes the password from its own environment, and a key from its own disk.
// variables lists what must be set there.
func (a Address) Java(prefix string) (settings map[string]string, variables []string, err error) {
	brokers, user := strings.Join(a.Brokers, ","), a.User
	if err := remote.Reveal(&brokers, &user, &a.CA, &a.Cert, &a.Key); err != nil {
		return nil, nil, err
	}
	settings, prefix = map[string]string{"bootstrap.servers": brokers}, prefix+"org.apache.kafka.common."
	protocol := map[bool]string{false: "PLAINTEXT", true: "SSL"}[a.TLS]
	if user != "" || a.Key != "" {
		settings["config.providers"] = "env,dir"
		settings["config.providers.env.class"] = prefix + "config.provider.EnvVarConfigProvider"
		settings["config.providers.dir.class"] = prefix + "config.provider.DirectoryConfigProvider"
	}
	if password, _ := document.Expand(a.Password); strings.ContainsAny(password, "\"\\\r\n") { // its error would quote a part of it
		return nil, nil, a.mistake(`Flink's and Spark's Kafka client cannot take a password with ", \ or a line break in it; give that login another`)
	}
	if user != "" {
		module := map[bool]string{true: "plain.PlainLoginModule", false: "scram.ScramLoginModule"}[a.Mechanism == Plain]
		protocol, variables = "SASL_"+protocol, []string{strings.Trim(a.Password, "${}")}
		settings["sasl.mechanism"] = strings.ToUpper(a.Mechanism)
		settings["sasl.jaas.config"] = fmt.Sprintf(`%ssecurity.%s required username=%q password="${env:%s}";`, prefix, module, user, variables[0])
	}
	if protocol != "PLAINTEXT" {
		settings["security.protocol"] = protocol
	}
	for path, keys := range map[*string][2]string{&a.CA: {"ssl.truststore.type", "ssl.truststore.certificates"}, &a.Cert: {"ssl.keystore.type", "ssl.keystore.certificate.chain"}} {
		if *path != "" {
			text, err := os.ReadFile(*path)
			if err != nil {
				return nil, nil, a.mistake("%v", err)
			}
			settings[keys[0]], settings[keys[1]] = "PEM", certificates(text)
		}
	}
	if a.Key != "" {
		path, _ := filepath.Abs(a.Key)
		settings["ssl.keystore.key"] = fmt.Sprintf("${dir:%s:%s}", filepath.Dir(path), filepath.Base(path))
	}
	return settings, variables, a.Portable()
}

// certificates puts those of a PEM file on one line, and leaves out any key that it holds.
func certificates(file []byte) string {
	var all []byte
	for block, rest := pem.Decode(file); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			all = append(all, pem.EncodeToMemory(block)...)
		}
	}
	return strings.Join(strings.Fields(string(all)), " ")
}
