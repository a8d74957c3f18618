use redis::{Arg, Cmd, Value};

/// A command, and the cluster slot of its keys.
pub(crate) struct Request<'a> {
    pub slot: u16,
    pub command: Command<'a>,
}

/// How far a [`Request`] got.
#[derive(Clone)]
pub(crate) enum Reply {
    /// It was not sent, or the server turned it away.
    NotRun,
    /// Its connection failed, perhaps after it had run, or a replica ran it.
    InDoubt,
    Given(Value),
}

impl Reply {
    pub fn into_value(self) -> Value {
        match self {
            Self::Given(value) => value,
            Self::NotRun | Self::InDoubt => Value::Nil,
        }
    }
}

impl Request<'_> {
    /// Makes this [impatient](Command::Impatient).
    pub fn impatient(mut self) -> Self {
        if let Command::Other(command) = self.command {
            self.command = Command::Impatient(command);
        }
        self
    }
}

pub(crate) enum Command<'a> {
    /// A lookup. There is one for each key of a batch, and building and packing a [`Cmd`] for each
    /// would take over a third of the client's instructions.
    GetRange {
        key: &'a str,
        first: usize,
        last: usize,
    },
    /// A command on several keys, which a slot that is moving turns away with `TRYAGAIN`. The caller
    /// has another way, and gets that error as the reply where others would wait for the move.
    Impatient(Cmd),
    Other(Cmd),
}

impl Command<'_> {
    /// Whether it is a script, as is each command that must not run twice.
    pub fn is_script(&self) -> bool {
        matches!(self, Self::Impatient(command) | Self::Other(command)
            if matches!(command.args_iter().next(), Some(Arg::Simple(b"EVAL"))))
    }

    /// Appends the command as it goes on the wire.
    pub fn pack(&self, bytes: &mut Vec<u8>) {
        match *self {
            Self::GetRange { key, first, last } => {
                bytes.extend_from_slice(b"*4\r\n$8\r\nGETRANGE\r\n");
                pack_argument(key, bytes);
                pack_argument(itoa::Buffer::new().format(first), bytes);
                pack_argument(itoa::Buffer::new().format(last), bytes);
            }
            Self::Impatient(ref command) | Self::Other(ref command) => {
                command.write_packed_command(bytes)
            }
        }
    }

    /// Async connections take nothing but a [`Cmd`].
    #[cfg(feature = "tokio")]
    pub fn to_cmd(&self) -> Cmd {
        match self {
            Self::GetRange { key, first, last } => {
                let mut command = Cmd::with_capacity(4, key.len() + 24);
                command.arg(("GETRANGE", key, first, last));
                command
            }
            Self::Impatient(command) | Self::Other(command) => command.clone(),
        }
    }
}

fn pack_argument(argument: &str, bytes: &mut Vec<u8>) {
    bytes.push(b'$');
    bytes.extend_from_slice(itoa::Buffer::new().format(argument.len()).as_bytes());
    bytes.extend_from_slice(b"\r\n");
    bytes.extend_from_slice(argument.as_bytes());
    bytes.extend_from_slice(b"\r\n");
}
