//! Files of text: gzip, byte-order marks and line ends.

use super::limits;
use crate::error::AtPath;
use crate::{Error, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Streams a plain or gzipped file, decoded as its byte-order mark says.
pub fn open(path: &Path) -> Result<impl Read + Send + use<>> {
    let mut file = BufReader::new(File::open(path).at(path)?);
    let bytes: Box<dyn Read + Send> = if file.fill_buf().at(path)?.starts_with(&GZIP_MAGIC) {
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    };
    Ok(DecodeReaderBytesBuilder::new().build(bytes))
}

/// Reads a whole file, with every line ending in `\n`.
pub fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let limit = limits::WHOLE_FILE_BYTES;
    let mut reader = open(path)?.take(limit as u64 + 1);
    if reader.read_to_end(&mut bytes).at(path)? > limit {
        let problem = format!("the file holds more than {} MiB of text", limit >> 20);
        return Err(Error::new(problem, "check that it is the right file").in_file(path));
    }
    Ok(String::from_utf8_lossy(&bytes)
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

/// Writes the file `name` in `folder`, with any folders that it needs, and returns its path.
pub fn save(folder: &Path, name: &str, content: &[u8]) -> Result<PathBuf> {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap_or(folder))
        .and_then(|()| std::fs::write(&path, content))
        .at(&path)?;
    Ok(path)
}
