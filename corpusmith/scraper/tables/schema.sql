-- The catalog of the wrappers' tables. Their own names have two underscores or more, so none can clash with these.
-- Names are looked up by digest, because a server's collation may ignore case, accents and trailing spaces.

CREATE TABLE IF NOT EXISTS corpusmith_wrappers (
    id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    digest CHAR(64) NOT NULL UNIQUE,
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    last_number BIGINT NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS corpusmith_tables (
    table_name VARCHAR(64) NOT NULL PRIMARY KEY,
    wrapper_id BIGINT NOT NULL,
    kind TEXT NOT NULL,
    KEY corpusmith_owner (wrapper_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS corpusmith_columns (
    table_name VARCHAR(64) NOT NULL,
    place INT NOT NULL,
    column_name VARCHAR(64) NOT NULL,
    name TEXT NOT NULL,
    kind VARCHAR(16) NOT NULL,
    PRIMARY KEY (table_name, place)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS corpusmith_refreshes (
    wrapper_id BIGINT NOT NULL,
    number BIGINT NOT NULL,
    started VARCHAR(32) NOT NULL,
    ended VARCHAR(32) NOT NULL,
    parameters LONGTEXT NOT NULL, -- JSON
    error LONGTEXT NOT NULL, -- empty if it was good
    health LONGTEXT NOT NULL, -- JSON
    contents LONGTEXT NOT NULL, -- JSON: the table, columns and rows of each kind of record
    parameters_digest CHAR(64) NOT NULL,
    is_latest BOOLEAN NOT NULL, -- the last good one with these parameters
    PRIMARY KEY (wrapper_id, number),
    KEY corpusmith_parameters (wrapper_id, parameters_digest, number)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- Its one row is written when all else exists, and is the lock for changes to the catalog.
CREATE TABLE IF NOT EXISTS corpusmith_format (
    id INT NOT NULL PRIMARY KEY,
    version INT NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
