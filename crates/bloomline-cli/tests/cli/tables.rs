//! `--column`

use crate::lines::utf16;
use crate::sandbox::Sandbox;

#[test]
fn exports_give_the_same_filter_as_a_plain_list() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", "ann@x\nb,;\"b\n");
    sandbox.run("build keys -o plain").ok();
    // KEY stands for the second key, quoted.
    for export in [
        "id,email\n1,ann@x\n2,KEY\n",
        "id;EMAIL ;price, net\r\n1;ann@x;1,5\r\n2;KEY;2",
        "\u{feff}\"Email\"\t\"id\"\n\"ann@x\"\t1\nKEY\t2\n",
        "id|email\r1|ann@x\r2|KEY\r",
        "email\nann@x\n\nKEY\n",
        "sep=;\nid;email\n1;ann@x\n2;KEY\n",
        "Users, by email\n,,\nid,email,\n1,ann@x,\n,,\n3,,\n  \n2,KEY,\n,,\n",
        "sep=:\nid:email\n1:ann@x\n2:KEY\n",
        "sep=,\nemail\nann@x\nKEY\n",
        "Users\n,email\n0,ann@x\n1,KEY\n",
        "# email,id\nann@x,1\nKEY,2\n",
        "email,\"a|email|b\"\nann@x,1\nKEY,2\n",
        "id, email, note\n1, ann@x , \"x, y\"\n2, KEY , z\n",
        "\"the\nnote\",email,via\n\"a\r\nb\",ann@x,email\n5\" nail,KEY,post\n",
        "Email,email\nx,ann@x\ny,KEY\n",
    ] {
        let export = export.replace("KEY", r#""b,;""b""#);
        let windows = utf16(export.trim_start_matches('\u{feff}'), u16::to_le_bytes);
        for bytes in [export.as_bytes(), &windows] {
            sandbox.write("export", bytes);
            let warning = if export.contains("3,,") {
                "export:6: skipped 1 row"
            } else {
                ""
            };
            sandbox
                .run("build export --column email -o f")
                .warns(warning);
            assert!(sandbox.read("f") == sandbox.read("plain"), "{export:?}");
        }
    }
}

#[test]
fn whole_rows_are_printed_under_their_header() {
    let sandbox = Sandbox::new();
    sandbox.pipe("b\n", "build -n 100 -o f").ok();
    sandbox.write("t", "Title\r\nid;key\r\n1;a\r\n\"2\n2\";b\r\n");
    sandbox.write("u", "key,id\nb,3\n");
    let rows = "id;key\n\"2\n2\";b\n\"2\n2\";b\nkey,id\nb,3\n";
    assert_eq!(sandbox.run("query f t t u --column key").ok(), rows);
    assert_eq!(sandbox.run("query -c f t u --column key").ok(), "2\n");
    assert_eq!(sandbox.run("query -v f u --column key").ends(1, ""), "");
}

#[test]
fn rows_may_straddle_reads() {
    let sandbox = Sandbox::new();
    let rows: String = (0..40_000)
        .map(|n| format!("\"a note\r\nof two lines\",{n}\r\n"))
        .collect();
    sandbox.write("t", format!("note,id\r\n{rows}"));
    sandbox.run("build t --column id --key-type int -o f").ok();
    let ids: String = (0..40_000).map(|n| format!("{n}\n")).collect();
    assert_eq!(sandbox.pipe(ids, "query -c f").ok(), "40000\n");

    sandbox.write("t", format!("note,id\r\n{rows}last,x\r\n"));
    sandbox
        .run("query -c f t --column id")
        .fails("t:80002: \"x\" is not an integer");
}

#[test]
fn a_column_number_points_to_field() {
    let sandbox = Sandbox::new();
    sandbox.write("t", "1,ann\n2,bob\n3,cat\n");
    sandbox.run("build t --column 2 -o f").fails("--field N");
    sandbox.run("build t --column name -o f").fails("--field N");
    assert_eq!(sandbox.file_names(), ["t"]);
    sandbox.run("build t --column 1 -o f").warns("--field 1");
    let years = "2023,2024\na,b\n";
    assert_eq!(
        sandbox.pipe(years, "dedup -n 999 --column 2024").ok(),
        years
    );
}

#[test]
fn a_table_may_have_its_own_delimiter_and_comments() {
    let table = "# key:note:n\nid:key\n1:\"a#\" # \"x\n# no row\n2:a # y:z\n3:\"a\"\n";
    let printed = Sandbox::new().pipe(table, "dedup -n 999 --column key --delimiter : --comment #");
    assert_eq!(printed.ok(), "id:key\n1:\"a#\" # \"x\n2:a # y:z\n");
}

#[test]
fn doubtful_tables_are_refused() {
    let sandbox = Sandbox::new();
    for (table, message) in [
        (
            "id;mail\n1;a\n",
            "the likeliest header has \"id\", \"mail\"",
        ),
        ("email,a|email\nx,y\n", "either ',' or '|' could separate"),
        ("email,email\na,b\n", "columns 1 and 2 are both named"),
        (
            "name,email\nAnn,a\nLee, Bo,b\n",
            "t:3: the header has 2 cells but this row has 3",
        ),
        (
            "name,email\nAnn,a\nTotal\n",
            "t:3: the header has 2 cells but this row has 1",
        ),
        ("name,email\n\"Ann,a\nBo,b\n", "t:2: a quote opens"),
        ("name,email\n\"Ann,a\n\"Bo\",b\n", "t:2: a quote opens"),
    ] {
        sandbox.write("t", table);
        sandbox.run("build t --column email -o f").fails(message);
    }
}

#[test]
fn stray_quotes_swallow_no_rows() {
    let sandbox = Sandbox::new();
    for (table, flags) in [
        ("id~title\n1~\"Half\n2~B\n3~Single 12\"\n", "--column id"),
        ("id~title\n1~\"Half\n2~B\n3~Single 12\"\n", "--column title"),
        (
            "a~b~id\nx~\"Half~1\ny~B~2\nSingle 12\"~z~3\n",
            "--column id",
        ),
        ("a~b~id~c\n\"Half~12\"~1~x\ny~B~2~x\n", "--column id"),
        ("title\n\"Half\nB\nSingle 12\"\n", "--column title"),
        ("1~\"Half~x\r\n2~B~y\r\n3~Single 12\"~z\r\n", "--field 1"),
        ("1~\"Half\n2~B\n", "--field 1"),
    ] {
        for separator in ["\t", ",", ";"] {
            let (table, command) = (
                table.replace('~', separator),
                format!("dedup -n 999 {flags}"),
            );
            // A table that is valid CSV is read as that, unless it is valid TSV too.
            let is_csv = table.ends_with("12\"\n") || table.ends_with("z\r\n");
            let status = if is_csv && !table.contains('\t') {
                0
            } else {
                2
            };
            sandbox.pipe(&table, &command).ends(status, "--quotes none");
            let printed = sandbox.pipe(&table, &format!("{command} --quotes none"));
            assert_eq!(printed.ok(), table.replace('\r', ""));
        }
    }
}

#[test]
fn quotes_that_are_meant_span_lines() {
    let sandbox = Sandbox::new();
    for (table, flags) in [
        ("id,note,n\n1,\"Hi,\nthanks\",2\n", ""),
        ("id,note\n1,\"Hi\nthanks\"\n", ""),
        ("id,json\n1,\"{\n\"\"a\"\":1,\n\"\"b\"\":2\n}\"\n", ""),
        ("id\tnote\tn\n1\t\"a\nb\"\t2\n", ""),
        ("id,address\n1,\"1 Main St\nAyr,UK\"\n", "--quotes csv"),
    ] {
        let repeated = table.to_owned() + table.split_once('\n').unwrap().1;
        let printed = sandbox.pipe(repeated, &format!("dedup -n 999 --column id {flags}"));
        assert_eq!(printed.ok(), table);
    }
    let long = format!("id,note\n1,\"{}\"\n2,b\n", "a line\n".repeat(200_000));
    assert!(sandbox.pipe(&long, "dedup -n 999 --column id").ok() == long);
}

#[test]
fn a_header_may_be_in_a_comment() {
    let sandbox = Sandbox::new();
    let dedup = |table: &str, column| {
        sandbox.pipe(
            table,
            &format!("dedup -n 999 --comment # --column {column}"),
        )
    };
    let table = "# Feed\n# url\n# id,date,url\n#\n1,x,a\n2,y,a\n# id,date,url\n1,x,b\n";
    assert_eq!(dedup(table, "url").ok(), "# id,date,url\n1,x,a\n1,x,b\n");
    assert_eq!(dedup(table, "id").ok(), "# id,date,url\n1,x,a\n2,y,a\n");
    assert_eq!(
        dedup("# url,id,n\nid,url\n1,a\n2,a\n", "url").ok(),
        "id,url\n1,a\n"
    );
    dedup("#fields\tid\turl\n1\ta\n", "id").fails("the header has 3 cells");
    dedup("# id,url\n1,a\n# url,id\nb,2\n", "url").fails("another order");
}

#[test]
fn data_above_the_header_is_refused() {
    for (table, line) in [
        ("1,ada\n2,name\n3,bob\n", 2),
        ("1,ada\n\nid,name\n3,bob\n", 3),
        ("1,ada\nid,name\n", 2),
        (&format!("{}\nid,name,note\n", "1,ada,\n".repeat(20)), 22),
        ("ada\nbob\nname\nzoe\n", 3),
    ] {
        let outcome = Sandbox::new().pipe(table, "dedup -n 999 --column name");
        assert_eq!(outcome.fails(&format!("`tail -n +{line}`")), "");
    }
    let preamble = "From,May\nTo,June\nid,name,note\n3,cy,x\n";
    let outcome = Sandbox::new().pipe(preamble, "dedup -n 999 --column name");
    assert_eq!(
        outcome.warns(":3: skipped 2 rows"),
        "id,name,note\n3,cy,x\n"
    );
    for titles in ["Users\n\n", "Users, by name\n\n"] {
        for table in ["name\nada\n", "id;name\n1;ada\n"] {
            let outcome =
                Sandbox::new().pipe(format!("{titles}{table}"), "dedup -n 999 --column name");
            assert_eq!(outcome.ok(), table);
        }
    }
}

#[test]
fn a_joined_table_with_the_column_elsewhere_is_noticed() {
    let sandbox = Sandbox::new();
    let build = |header| {
        let tables = format!("email,name\na@x,A\n{header}\n7,b@x\n");
        sandbox.pipe(tables, "build --column email -o f")
    };
    for reordered in ["name,email", "\"Name\", \"Email\""] {
        build(reordered).fails("another order");
    }
    for (tables, column) in [
        ("email,addr-1\na@x,A\naddr-1,email\n", "email"),
        ("Имя,id\nada,1\nid,Имя\n", "имя"),
    ] {
        let outcome = sandbox.pipe(tables, &format!("build --column {column} -o f"));
        outcome.fails("another order");
    }
    build("user_id,email").warns("another table's header");
    build("c@x,email").ok();
}

#[test]
fn no_row_replaces_the_header() {
    let sandbox = Sandbox::new();
    sandbox.pipe("ada@x\nbob@x\n", "build -o plain").ok();
    for table in [
        "email,channels\nada@x,sms|email|push\nbob@x,sms|push\n",
        "email,channels\nada@x,\"sms;email;push\"\nbob@x,sms\n",
        "email\tchannels\nada@x\tsms,email,push\nbob@x\tsms\n",
        "email,channels,\nada@x,sms|email|push\nbob@x,sms\n",
        "email,channels\nada@x,email,\nbob@x,sms,\n",
        "email,channels,note\nada@x,sms|email|push\nbob@x,sms\n",
        "# email,channels\nada@x,sms|email|push\nbob@x,sms\n",
    ] {
        sandbox.pipe(table, "build --column email -o f").ok();
        assert!(sandbox.read("f") == sandbox.read("plain"), "{table:?}");
    }
}

#[test]
fn a_value_may_equal_the_name_of_its_column() {
    let sandbox = Sandbox::new();
    sandbox.pipe("word\nof\n", "build -p 1e-6 -o plain").ok();
    for table in [
        ",word\n0,word\n1,of\n",
        ",word\n0,of\n1,word\n",
        "id,word\n0,word\n1,of\n",
        "word\nword\nof\n",
        "word,\nword,\nof,\n",
        "# word\nword\nof\n",
    ] {
        sandbox.pipe(table, "build --column word -p 1e-6 -o f").ok();
        assert!(sandbox.read("f") == sandbox.read("plain"), "{table:?}");
    }
}

#[test]
fn a_title_that_has_the_name_as_a_cell_is_refused() {
    let sandbox = Sandbox::new();
    for table in [
        "Email\n\nid,email\n1,a\n",
        "Email\nExported today\nid,email\n1,a\n",
        "Email,\n,\nid,email\n1,a\n",
        "Email, by date\nid;email\n1;a\n",
        "Sorted by,Email\nid,name,email\n1,Ann,a\n",
        "# Sorted by,email\nemail,id\na,1\n",
    ] {
        let outcome = sandbox.pipe(table, "build --column email --comment # -o f");
        outcome.fails("could be the header, and so could line 1");
    }
    let comments = sandbox.pipe("# id\n# id,url\n1,a\n", "build --column id -o f");
    comments.fails("could be the header");
    let column = "email\nsms|email\n";
    let printed = sandbox.pipe(column, "dedup -n 999 --column email --delimiter ,");
    assert_eq!(printed.ok(), column);
}

#[test]
fn a_row_that_does_not_fit_names_the_flag_that_reads_it() {
    let sandbox = Sandbox::new();
    let digests = "size,sha256,filename\n2,c0ffee,/data/Report, final.doc\n";
    let feed = "# id,url\n1,a\n";
    for (table, last, column, flag) in [
        (digests, "", "sha256 --key-type hex", "--extra-cells"),
        (feed, "# 1 entry\n", "url", "--comment '#'"),
        (feed, "# 1 entry\n", "id", "--comment '#'"),
    ] {
        let command = format!("dedup -n 999 --column {column}");
        sandbox.pipe([table, last].concat(), &command).fails(flag);
        let command = format!("{command} {}", flag.replace('\'', ""));
        assert_eq!(sandbox.pipe([table, last].concat(), &command).ok(), table);
    }
}

#[test]
fn a_cell_that_is_not_the_key_may_end_in_nul() {
    for (table, flags) in [
        ("a,id,b\n\0x,1,y\0\n", "--column id"),
        ("1,y\0\n", "--field 1"),
    ] {
        let printed = Sandbox::new().pipe(table, &format!("dedup -n 999 {flags}"));
        assert_eq!(printed.ok(), table);
    }
}

#[test]
fn a_row_of_one_cell_is_pointed_out() {
    let table = "email,name\nada@x,Ada\nbob@x;Bob\n";
    let outcome = Sandbox::new().pipe(table, "dedup -n 999 --column email");
    assert_eq!(outcome.warns(":3: this row has one cell"), table);
}
