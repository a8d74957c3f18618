//! What the system can tell about standard output.

use std::io;
use std::time::Duration;

#[cfg(unix)]
use rustix::event::{PollFd, PollFlags, poll};
#[cfg(unix)]
use rustix::fs::{FileType, fstat};

#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(unix), allow(dead_code))]
pub enum Output {
    File,
    Pipe,
    Socket,
    Terminal,
    /// A line counts as delivered once it is written.
    Other,
}

impl Output {
    /// Whether a line that is written may yet never be read.
    pub fn queues(self) -> bool {
        matches!(self, Self::Pipe | Self::Socket)
    }

    pub fn can_stall(self) -> bool {
        self.queues() || self == Self::Terminal
    }
}

#[cfg(unix)]
impl Output {
    pub fn find() -> Self {
        match fstat(io::stdout()).map(|about| FileType::from_raw_mode(about.st_mode)) {
            Ok(FileType::RegularFile) => Self::File,
            Ok(FileType::Fifo) => Self::Pipe,
            Ok(FileType::Socket) => Self::Socket,
            _ if io::IsTerminal::is_terminal(&io::stdout()) => Self::Terminal,
            _ => Self::Other,
        }
    }

    #[cfg(target_os = "linux")]
    #[allow(unsafe_code)]
    pub fn unread_bytes(self) -> u64 {
        // On a socket, FIONREAD counts what was sent to us.
        let request = match self {
            Self::Socket => libc::TIOCOUTQ,
            _ => libc::FIONREAD,
        };
        let mut bytes: libc::c_int = 0;
        // SAFETY: either request writes one int, or fails and leaves it 0.
        unsafe { libc::ioctl(libc::STDOUT_FILENO, request, &mut bytes) };
        bytes.unsigned_abs().into()
    }

    /// macOS gives what is in a pipe as its size, at either end. Of a socket it tells nothing.
    #[cfg(not(target_os = "linux"))]
    pub fn unread_bytes(self) -> u64 {
        match (self, fstat(io::stdout())) {
            (Self::Pipe, Ok(about)) => about.st_size.unsigned_abs(),
            _ => 0,
        }
    }

    pub fn is_closed(self) -> bool {
        Self::events(Duration::ZERO).intersects(PollFlags::HUP | PollFlags::ERR)
    }

    /// An output that has failed counts too, as the write then says why.
    pub fn has_room_within(self, time: Duration) -> bool {
        !Self::events(time).is_empty()
    }

    fn events(within: Duration) -> PollFlags {
        let (out, within) = (io::stdout(), within.try_into().unwrap_or_default());
        // macOS reports a hang-up only along with an event that was asked for.
        let mut polled = [PollFd::new(&out, PollFlags::OUT)];
        let _ = rustix::io::retry_on_intr(|| poll(&mut polled, Some(&within)));
        polled[0].revents()
    }

    /// Has a file's lines survive any power cut that the state will survive.
    pub fn sync(self) -> io::Result<()> {
        use rustix::io::Errno;

        match (self == Self::File).then(|| rustix::fs::fsync(io::stdout())) {
            None | Some(Err(Errno::INVAL | Errno::NOTSUP | Errno::NOSYS)) => Ok(()),
            Some(synced) => Ok(synced?),
        }
    }
}

#[cfg(not(unix))]
impl Output {
    pub fn find() -> Self {
        Self::Other
    }

    pub fn unread_bytes(self) -> u64 {
        0
    }

    pub fn is_closed(self) -> bool {
        false
    }

    pub fn has_room_within(self, _: Duration) -> bool {
        true
    }

    pub fn sync(self) -> io::Result<()> {
        Ok(())
    }
}
