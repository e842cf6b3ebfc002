-- The database of one Corpusmith crawl session, for MySQL 8.0+ and MariaDB 10.6+.
-- The program applies this file itself, and derives its SQLite schema from it.
-- An older database gets the tables and columns that it lacks, so a new column must allow NULL or have a DEFAULT.
-- Collations are binary, because URLs that differ by letter case or an accent are different URLs.

-- One row: whose database this is. Sequence counts the transactions.
-- Folder, Machine, Inodes and FileSystem tell the folder that last wrote to it from a copy of that folder.
-- CopiedDigest sums up the session as `copy` left it, which shows whether it has gone on by itself since.
CREATE TABLE IF NOT EXISTS CrawlSession (
  SessionID CHAR(32) NOT NULL PRIMARY KEY,
  SchemaVersion INT NOT NULL,
  Folder TEXT NOT NULL,
  Sequence BIGINT NOT NULL,
  Machine VARCHAR(255) NOT NULL DEFAULT '',
  Inodes VARCHAR(64) NOT NULL DEFAULT '',
  FileSystem VARCHAR(32) NOT NULL DEFAULT '',
  CopiedDigest BIGINT
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

-- One row a host. State is idle, ready, active, waiting or parked; HeadID is its oldest queued link.
-- Debt counts, in pages, how far the host falls short of the lowest acceptable yield.
-- Memory is, as JSON, what the scheduler knew when it last gave the host back: backoff, failures, traps.
CREATE TABLE IF NOT EXISTS Domain (
  ID BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  Name VARCHAR(255) NOT NULL UNIQUE,
  State VARCHAR(16) NOT NULL DEFAULT 'idle',
  Reason VARCHAR(500) NOT NULL DEFAULT '',
  HeadID BIGINT,
  NextAllowed DOUBLE NOT NULL DEFAULT 0,
  TimesParked INT NOT NULL DEFAULT 0,
  Debt DOUBLE NOT NULL DEFAULT 0,
  TrapsOff TINYINT NOT NULL DEFAULT 0,
  Memory TEXT,
  Queued BIGINT NOT NULL DEFAULT 0,
  Visited BIGINT NOT NULL DEFAULT 0,
  StoredPages BIGINT NOT NULL DEFAULT 0,
  Words BIGINT NOT NULL DEFAULT 0,
  WireBytes BIGINT NOT NULL DEFAULT 0,
  KEY DomainByHead (State, HeadID),
  KEY DomainByTime (State, NextAllowed)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

-- The seen-set: each known path (with its query) of a host. PathHash covers the whole URL.
-- PageNumber counts the stored pages in the order of their commits, from 1.
CREATE TABLE IF NOT EXISTS SubDomains (
  ID BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  DomainID BIGINT NOT NULL,
  PathHash BIGINT NOT NULL,
  Scheme VARCHAR(5) NOT NULL,
  Port VARCHAR(6) NOT NULL,
  Path TEXT NOT NULL,
  Depth INT NOT NULL,
  Outcome VARCHAR(32) NOT NULL,
  Detail TEXT,
  PageNumber BIGINT,
  Role TINYINT NOT NULL,
  UNIQUE (DomainID, PathHash)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

-- The queue, with ID ascending in the order of discovery. Hops counts the redirects that led here.
-- Role is 0 for a page, 1 for one probably in a wanted language, 2 for a sitemap or feed, 3 for a start URL.
CREATE TABLE IF NOT EXISTS LinkToVisitQueue (
  ID BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  DomainID BIGINT NOT NULL,
  LinkToVisit TEXT NOT NULL,
  Depth INT NOT NULL,
  Hops INT NOT NULL,
  Tries INT NOT NULL,
  NotBefore DOUBLE NOT NULL,
  Role TINYINT NOT NULL,
  KEY QueueByDomain (DomainID, ID)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

-- The last robots.txt and tdmrep.json of each scheme, host and port, compressed with zlib.
CREATE TABLE IF NOT EXISTS RobotsFile (
  DomainID BIGINT NOT NULL,
  Origin VARCHAR(300) NOT NULL,
  FetchedAt DOUBLE NOT NULL,
  Body MEDIUMBLOB NOT NULL,
  TdmRep MEDIUMBLOB,
  PRIMARY KEY (DomainID, Origin)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

-- The hash of each stored text and of each band of its MinHash, with the first page that had it.
-- If that page has no Sketch, it was erased, and the next page with this hash takes the row.
CREATE TABLE IF NOT EXISTS Fingerprint (
  Hash BIGINT NOT NULL PRIMARY KEY,
  PageNumber BIGINT NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

-- A byte of each minimum of a stored page's MinHash, to tell how alike two pages are.
CREATE TABLE IF NOT EXISTS Sketch (
  PageNumber BIGINT NOT NULL PRIMARY KEY,
  URL TEXT NOT NULL,
  Minima VARBINARY(128) NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

-- The pages fetched from each registered domain.
CREATE TABLE IF NOT EXISTS Site (
  Name VARCHAR(255) NOT NULL PRIMARY KEY,
  Visited BIGINT NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

-- Names that are not asked any more, nor are the hosts under them.
CREATE TABLE IF NOT EXISTS BlockedHost (
  Name VARCHAR(255) NOT NULL PRIMARY KEY
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

-- Tombstones of what the operator removed, until no file holds it any more.
-- HadExcerpt says that SubDomains quoted the text, so that SQLite's file may still hold it in unused space.
CREATE TABLE IF NOT EXISTS RemovedPage (
  UrlHash BIGINT NOT NULL PRIMARY KEY,
  HadExcerpt TINYINT NOT NULL DEFAULT 1
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

-- Tombstones of the records that a crawl has replaced or dropped, until the three series are rid of them.
CREATE TABLE IF NOT EXISTS SupersededRecord (
  RecordKey BIGINT NOT NULL PRIMARY KEY,
  UrlHash BIGINT NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

-- The committed length of each corpus file; 0 if it was deleted. Revision changes when it is rewritten.
CREATE TABLE IF NOT EXISTS CorpusFile (
  Name VARCHAR(100) NOT NULL PRIMARY KEY,
  Length BIGINT NOT NULL,
  Revision BIGINT NOT NULL DEFAULT 0
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS Counter (
  Name VARCHAR(64) NOT NULL PRIMARY KEY,
  Total BIGINT NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

-- The tables below are used only by a crawl on several nodes.

-- One row for each life of a node. It may work until LeasedUntil, by the server's clock, and never once IsEnded.
-- Sequence counts its transactions. Of its Allowance of MaxPages, it has committed Visited.
CREATE TABLE IF NOT EXISTS CrawlNode (
  Epoch BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  Name VARCHAR(300) NOT NULL,
  LeasedUntil DOUBLE NOT NULL,
  IsStopping TINYINT NOT NULL DEFAULT 0,
  IsEnded TINYINT NOT NULL DEFAULT 0,
  Sequence BIGINT NOT NULL DEFAULT 0,
  Allowance BIGINT NOT NULL DEFAULT 0,
  Visited BIGINT NOT NULL DEFAULT 0,
  Activity MEDIUMTEXT
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

-- The node that holds each active host.
CREATE TABLE IF NOT EXISTS HostLease (
  DomainID BIGINT NOT NULL PRIMARY KEY,
  Epoch BIGINT NOT NULL,
  KEY HostsByNode (Epoch)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

-- The node that may send requests to an IP address, and the one that is next in line, or 0.
CREATE TABLE IF NOT EXISTS AddressLease (
  Address VARCHAR(64) NOT NULL PRIMARY KEY,
  Epoch BIGINT NOT NULL,
  WantedBy BIGINT NOT NULL,
  KEY AddressesByNode (Epoch, WantedBy)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

-- The file numbers given to nodes. No other writer ever gets one again, whether it was used or not.
CREATE TABLE IF NOT EXISTS FileLease (
  Series VARCHAR(16) NOT NULL,
  Number BIGINT NOT NULL,
  Epoch BIGINT NOT NULL,
  PRIMARY KEY (Series, Number)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
