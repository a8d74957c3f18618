package bloomline;

import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;

/** Replaces a file so that a crash leaves the old one or the new one, and no save destroys other data. */
final class Saving {
    private Saving() {}

    static void save(Filter filter, Path given, boolean isSecret) throws IOException {
        Path path = destination(given.toAbsolutePath());
        boolean replaces = Files.exists(path), isPosix = path.getFileSystem().supportedFileAttributeViews().contains("posix");
        if (replaces) checkReplaceable(filter, path);
        // Only its owner can enter this folder, so nobody opens the file before it has its rights.
        Path folder = Files.createTempDirectory(path.getParent(), ".bloomline-"), draft = folder.resolve("filter.tmp");
        try {
            if (replaces) {
                // A copy is Java's only way to carry over an access control list.
                Files.copy(path, draft, StandardCopyOption.COPY_ATTRIBUTES);
                if (isPosix) keepAccess(path, draft);
            } else if (isSecret && isPosix) {
                Files.createFile(draft, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            } else {
                Files.createFile(draft);
            }
            try (FileChannel file = FileChannel.open(draft, WRITE, TRUNCATE_EXISTING)) {
                filter.writeTo(Channels.newOutputStream(file));
                file.force(true);
            }
            Files.move(draft, path, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
            Files.delete(folder);
        }
        if (isPosix && Files.isReadable(path.getParent())) {
            try (FileChannel parent = FileChannel.open(path.getParent())) {
                parent.force(true);
            } catch (IOException cause) {
                throw new IOException(path + " is saved, but may not survive a power cut", cause);
            }
        }
    }

    /** The end of its symbolic links. Renaming onto a link would leave its target stale. */
    private static Path destination(Path path) throws IOException {
        try {
            if (Files.readAttributes(path, BasicFileAttributes.class).isRegularFile()) return path.toRealPath();
            throw new FileSystemException(path.toString(), null, "a filter is saved to a regular file");
        } catch (NoSuchFileException missing) {
            return Files.isSymbolicLink(path) ? destination(path.resolveSibling(Files.readSymbolicLink(path))) : path;
        }
    }

    private static void checkReplaceable(Filter filter, Path path) throws IOException {
        // A rename would need only the right to write the folder.
        if (!Files.isWritable(path)) throw new AccessDeniedException(path.toString(), null, "it is write-protected");
        if (Files.size(path) == 0) return;
        try (InputStream in = Files.newInputStream(path)) {
            if (!Format.isSigned(in.readNBytes(8))) {
                throw new FileSystemException(path.toString(), null, "it is not a filter: delete it to save one there");
            }
        }
        if (filter.isEmpty() && !holdsEmptyFilter(path)) {
            throw new FileSystemException(path.toString(), null,
                    "a filter with no keys may not replace one that has keys: delete the file if you mean to");
        }
    }

    private static boolean holdsEmptyFilter(Path path) {
        try {
            return Format.map(path, true).isEmpty();
        } catch (IOException unreadable) {
            return false;
        }
    }

    /** A copy that cannot keep the owner drops the group and the mode too, in silence. */
    private static void keepAccess(Path old, Path draft) throws IOException {
        PosixFileAttributes wanted = Files.readAttributes(old, PosixFileAttributes.class);
        PosixFileAttributeView made = Files.getFileAttributeView(draft, PosixFileAttributeView.class);
        String mode = PosixFilePermissions.toString(wanted.permissions());
        try {
            if (!made.readAttributes().group().equals(wanted.group())) made.setGroup(wanted.group());
        } catch (IOException cause) {
            boolean groupIsAsOthers = mode.substring(3, 6).equals(mode.substring(6));
            if (!groupIsAsOthers) throw new IOException(old + " is left as it was, since its group cannot be kept", cause);
        }
        if (!made.readAttributes().permissions().equals(wanted.permissions())) made.setPermissions(wanted.permissions());
    }
}
