package bloomline;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** A folder for each test, the real command, and ways to look at a filter's bytes. */
abstract class Support {
    static final Path GOLDEN = Path.of("../crates/bloomline/tests/data/golden");

    @TempDir
    Path folder;

    record Outcome(int status, String output, String errors) {}

    static String commandPath() {
        return Objects.requireNonNull(System.getenv("BLOOMLINE"), "BLOOMLINE must name the command: run scripts/test-java");
    }

    Outcome attempt(List<String> words) throws Exception {
        Path errors = folder.resolve("errors");
        ProcessBuilder builder = new ProcessBuilder(words).directory(folder.toFile()).redirectError(errors.toFile());
        builder.environment().merge("PATH", Path.of(commandPath()).getParent().toString(), (old, ours) -> ours + ":" + old);
        Process process = builder.start();
        process.getOutputStream().close();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Outcome(process.waitFor(), output, Files.readString(errors));
    }

    Outcome attempt(String arguments) throws Exception {
        List<String> words = new ArrayList<>(List.of(commandPath()));
        words.addAll(List.of(arguments.trim().split(" +")));
        return attempt(words);
    }

    /** Runs the command in the folder, and gives its output. */
    String bloomline(String arguments) throws Exception {
        Outcome outcome = attempt(arguments);
        assertTrue(outcome.status <= 1, arguments + ": " + outcome.errors);
        return outcome.output;
    }

    static double field(String json, String name) {
        Matcher matcher = Pattern.compile('"' + name + "\": ([^,\\s]+)").matcher(json);
        assertTrue(matcher.find(), json);
        return Double.parseDouble(matcher.group(1));
    }

    static byte[] bytesOf(Filter filter) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        filter.writeTo(out);
        return out.toByteArray();
    }

    static Filter read(byte[] bytes) throws IOException {
        return Filter.readFrom(new ByteArrayInputStream(bytes));
    }

    static byte[] golden(String name) throws IOException {
        return Files.readAllBytes(GOLDEN.resolve(name));
    }

    static ByteBuffer view(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN);
    }

    /** A copy with a changed header, whose checksum is right. */
    static byte[] withHeader(byte[] file, Consumer<ByteBuffer> change) {
        ByteBuffer copy = view(file.clone());
        change.accept(copy);
        CRC32 checksum = new CRC32();
        checksum.update(copy.array(), 0, copy.getInt(12) - 4);
        return copy.putInt(copy.getInt(12) - 4, (int) checksum.getValue()).array();
    }

    static void assertRefused(Class<? extends Exception> type, String cause, Executable call) {
        String message = assertThrows(type, call, cause).getMessage();
        assertTrue(message.contains(cause), message);
    }

    static void assertRefused(String cause, Executable call) {
        assertRefused(IllegalArgumentException.class, cause, call);
    }
}
