package testdb

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/go-sql-driver/mysql"
)

type mysqlFamily struct{ maria bool }

// ownerPrivileges spares the owner ALL PRIVILEGES, which doctor reports.
const ownerPrivileges = "SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, INDEX, REFERENCES, CREATE VIEW, SHOW VIEW, " +
	"TRIGGER, CREATE ROUTINE, ALTER ROUTINE, EXECUTE, CREATE TEMPORARY TABLES, LOCK TABLES"

func (f mysqlFamily) storage() []string {
	args := []string{"--innodb-flush-method=nosync", "--innodb-doublewrite=0", "--innodb-use-native-aio=0"}
	if f.maria {
		return append(args, "--innodb-log-file-size=32M")
	}
	return append(args, "--innodb-redo-log-capacity=32M")
}

func (f mysqlFamily) initialize(s *Server, dataDir string) []string {
	argv := []string{s.Program, "--no-defaults", "--initialize-insecure"}
	if f.maria {
		installer := filepath.Join(filepath.Dir(s.Program), "..", "bin", "mariadb-install-db")
		argv = []string{installer, "--no-defaults", "--skip-test-db", "--skip-name-resolve", "--auth-root-authentication-method=normal"}
	}
	return append(append(argv, "--datadir="+dataDir), f.storage()...)
}

func (f mysqlFamily) start(s *Server) error {
	if err := s.seed(func(dataDir string) []string { return f.initialize(s, dataDir) }); err != nil {
		return err
	}
	initFile := filepath.Join(s.Dir, "init.sql")
	admin := fmt.Appendf(nil, "CREATE USER IF NOT EXISTS admin IDENTIFIED BY '%s';\nGRANT ALL ON *.* TO admin WITH GRANT OPTION;\n", Password)
	if err := os.WriteFile(initFile, admin, 0o600); err != nil {
		return err
	}
	args := append([]string{"--no-defaults", "--datadir=" + s.dataDir(), "--init-file=" + initFile,
		"--bind-address=127.0.0.1", "--port=" + strconv.Itoa(s.Port), "--socket=" + filepath.Join(s.Dir, "mysql.sock"),
		"--skip-name-resolve", "--skip-log-bin", "--innodb-flush-log-at-trx-commit=2", "--performance-schema=0",
		"--max-connections=300", "--max-allowed-packet=1G", "--character-set-server=utf8mb4", "--default-time-zone=+05:45",
	}, f.storage()...)
	if f.maria {
		args = append(args, "--debug-no-sync")
	} else {
		args = append(args, "--mysqlx=0")
	}
	s.AdminURL = s.accountURL("admin", "")
	return s.runSQL("mysql", mysqlDSN(s, "admin", ""), "KILL", args...)
}

func mysqlDSN(s *Server, user, database string) string {
	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName = user, Password, database
	config.Net, config.Addr = "tcp", s.Addr()
	config.MultiStatements, config.ClientFoundRows = true, true
	return config.FormatDSN()
}

func (mysqlFamily) create(db *DB) error {
	s := db.Server
	_, err := s.Admin.Exec(fmt.Sprintf("CREATE DATABASE %[1]s; CREATE USER %[1]s IDENTIFIED BY '%[2]s'; GRANT %[3]s ON %[1]s.* TO %[1]s",
		db.Name, Password, ownerPrivileges))
	if err != nil {
		return err
	}
	db.URL = s.accountURL(db.Name, db.Name)
	return db.open("mysql", mysqlDSN(s, db.Name, db.Name), mysqlDSN(s, "admin", db.Name))
}

func (mysqlFamily) drop(db *DB) error {
	if db.Server.process == nil {
		return nil
	}
	_, err := db.Server.Admin.Exec("SET lock_wait_timeout = 5; DROP DATABASE " + db.Name)
	return err
}
